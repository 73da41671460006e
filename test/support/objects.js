// Keeps a list of the objects that a file's tests have woken. vitest-pool-workers makes each with `Reflect.construct`.
import { DurableObject, env, WorkerEntrypoint, WorkflowEntrypoint } from "cloudflare:workers";

/** By id: `{id, dueMs}`. The object's alarm is not set for earlier than `dueMs`. */
const woken = new Map();

function watch({ id, storage }) {
  const record = woken.get(`${id}`) ?? { id: `${id}`, dueMs: Infinity };
  woken.set(record.id, record);
  const { setAlarm } = Object.getPrototypeOf(storage);
  storage.setAlarm = (atMs, ...values) => {
    record.dueMs = Math.min(record.dueMs, atMs);
    return setAlarm.call(storage, atMs, ...values);
  };
}

/**
 * vitest-pool-workers 0.15 wraps a class's prototype in one more Proxy for each instance. After a few hundred, every
 * call takes seconds. This keeps the first Proxy only.
 */
function flattenPrototype(Class) {
  if (!Object.hasOwn(Class, "firstPrototype")) Class.firstPrototype = Class.prototype;
  Class.prototype = Class.firstPrototype;
}

export function watchObjects() {
  const { construct } = Reflect;
  Reflect.construct = (Base, values, Class = Base) => {
    if ([DurableObject, WorkerEntrypoint, WorkflowEntrypoint].includes(Base)) flattenPrototype(Class);
    if (Base === DurableObject) watch(values[0]);
    return construct(Base, values, Class);
  };
}

/** The woken objects of a namespace, as `{stub, record}`. */
export function objectsOf(namespace, isWanted = () => true) {
  return [...woken.values()].filter(isWanted).flatMap((record) => {
    try {
      return { record, stub: env[namespace].get(env[namespace].idFromString(record.id)) };
    } catch {
      // The id is of another namespace.
      return [];
    }
  });
}
