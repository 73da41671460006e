# Prometheus alert rules for Tallygate. They expect the scrape job "tallygate" of operations.md.
groups:
  - name: tallygate
    rules:
      - alert: TallygateDown
        expr: up{job="tallygate"} == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: The metrics cannot be read. The Worker is down, or READ_KEY has changed.

      - alert: TallygateStorageBehind
        expr: tallygate_problem{code=~"unreachable|backlog_old|backlog_filling"}
        for: 10m
        labels: { severity: page }
        annotations:
          summary: "D1, R2 or a journal is failing or saturated ({{ $labels.code }})."

      # The gauge starts again from 0 each hour, which increase() takes for a reset.
      - alert: TallygateLimitsDegraded
        expr: increase(tallygate_degraded_decisions{period="this_hour"}[5m]) > 0
        for: 10m
        labels: { severity: page }
        annotations:
          summary: Objects keep failing to answer, so limits are decided by their failure mode.

      - alert: TallygateMostCallsRefused
        expr: |
          sum by (job, policy) (rate(tallygate_decisions_total{reason="limited"}[15m]))
            > sum by (job, policy) (rate(tallygate_decisions_total[15m])) / 2
          and sum by (job, policy) (rate(tallygate_decisions_total[15m])) > 1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "The policy {{ $labels.policy }} refuses over half of its calls. Look for a flood, or a limit set too low."

      - alert: TallygateNeedsAttention
        expr: tallygate_problem{code!~"unreachable|backlog_old|backlog_filling|degraded_decisions"}
        for: 30m
        labels: { severity: ticket }
        annotations:
          summary: "GET /admin/health reports {{ $labels.code }}, and says what to do."
