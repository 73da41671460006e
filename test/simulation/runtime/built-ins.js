// The built-ins that workerd has and Node 20 lacks.
const bufferOf = (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);

function supply(target, methods) {
  for (const [name, value] of Object.entries(methods)) {
    if (!(name in target)) Object.defineProperty(target, name, { value, writable: true, configurable: true });
  }
}

supply(Uint8Array.prototype, {
  toHex() {
    return bufferOf(this).toString("hex");
  },
  toBase64({ alphabet = "base64" } = {}) {
    return bufferOf(this).toString(alphabet);
  },
  setFromHex(hex) {
    bufferOf(this).write(hex, "hex");
  },
});
supply(Uint8Array, { fromBase64: (text, { alphabet = "base64" } = {}) => new Uint8Array(Buffer.from(text, alphabet)) });
supply(URL, { parse: (text, base) => (URL.canParse(text, base) ? new URL(text, base) : null) });

supply(Map, {
  groupBy(items, keyOf) {
    const groups = new Map();
    let index = 0;
    for (const item of items) {
      const key = keyOf(item, index++);
      if (groups.has(key)) groups.get(key).push(item);
      else groups.set(key, [item]);
    }
    return groups;
  },
});

supply(Promise, {
  withResolvers() {
    const resolvers = {};
    resolvers.promise = new Promise((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
    return resolvers;
  },
});

supply(Set.prototype, {
  isDisjointFrom(other) {
    return ![...this].some((item) => other.has(item));
  },
  union(other) {
    return new Set([...this, ...other]);
  },
});
