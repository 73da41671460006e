export const [SECOND, MINUTE, HOUR, DAY] = [1e3, 60e3, 3600e3, 86400e3];

export const dayOf = (ms) => new Date(ms).toISOString().slice(0, 10);
