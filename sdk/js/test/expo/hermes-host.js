// Runs in the Hermes 0.12 command line, before the app. It supplies what React Native would, by asking the test for
// timers and sockets: a request is a line of output, and the test answers by typing `host.call(...)`.
// Hermes 0.12 has no classes and no block scope, so this is older JavaScript.

var host = {
  callbacks: new Map(),
  lastId: 0,
  ask(request, callback) {
    var id = ++host.lastId;
    if (callback) host.callbacks.set(id, callback);
    print("\nhost " + JSON.stringify({ id, ...request }));
    return id;
  },
  call(id, ...values) {
    host.callbacks.get(id)?.(...values);
  },
};

Object.assign(globalThis, {
  setTimeout: (callback, ms) => host.ask({ type: "timeout", ms }, callback),
  setInterval: (callback, ms) => host.ask({ type: "interval", ms }, callback),
  clearTimeout: (id) => host.callbacks.delete(id),
  clearInterval: (id) => host.callbacks.delete(id),
  queueMicrotask: (callback) => void Promise.resolve().then(callback),
  performance: { now: Date.now },
  console: {
    error: (error) => host.ask({ type: "error", text: [error?.stack ?? error, error?.cause?.stack].join("\n") }),
  },
  // As little as React Native's own URL knows of a ws:// address.
  URL: function (href) {
    Object.assign(this, { href, host: "", pathname: "/" });
  },
  WebSocket: function (url) {
    var socket = host.ask({ type: "connect", url }, (event, data) => this["on" + event]({ data }));
    this.send = (text) => host.ask({ type: "send", socket, text });
    this.close = () => host.ask({ type: "close", socket });
  },
});

// The Hermes in React Native has gained these since 0.12.
Array.prototype.at = function (index) {
  return this[index < 0 ? this.length + index : index];
};
Promise.allSettled = (promises) => Promise.all(promises.map((promise) => Promise.resolve(promise).catch(() => {})));
globalThis.WeakRef = function (value) {
  this.deref = () => value;
};
globalThis.TextEncoder = function () {
  this.encode = (text) => new Uint8Array(unescape(encodeURIComponent(text.replace(/[\ud800-\udfff]/gu, "???"))).length);
};
