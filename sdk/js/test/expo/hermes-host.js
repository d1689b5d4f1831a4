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
  AbortController: function () {
    var listeners = new Set();
    this.signal = {
      addEventListener: (_type, listener) => listeners.add(listener),
      removeEventListener: (_type, listener) => listeners.delete(listener),
    };
    this.abort = () => {
      this.signal.aborted = true;
      listeners.forEach((listener) => listener());
    };
  },
  // Like React Native's, it gives a body only as a whole.
  fetch: (url, init) =>
    new Promise((resolve) => {
      var request = {
        type: "fetch",
        url,
        method: init.method,
        headers: init.headers,
        body: Array.from(init.body ?? []),
      };
      host.ask(request, (status, headers, body) => {
        var response = { status, ok: status < 300, headers: { get: (name) => headers[name.toLowerCase()] ?? null } };
        response.text = () => Promise.resolve(String.fromCharCode(...body));
        response.arrayBuffer = () => {
          response.bodyUsed = true;
          return Promise.resolve(new Uint8Array(body).buffer);
        };
        resolve(response);
      });
    }),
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
  this.encode = (text) =>
    Uint8Array.from(unescape(encodeURIComponent(text.replace(/[\ud800-\udfff]/gu, "???"))), (unit) =>
      unit.charCodeAt(0),
    );
};
var BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
var bitsOf = (number, length) => number.toString(2).padStart(length, "0");
globalThis.btoa = (binary) =>
  binary
    .replace(/[^]/g, (unit) => bitsOf(unit.charCodeAt(0), 8))
    .replace(/.{1,6}/g, (bits) => BASE64[parseInt(bits.padEnd(6, "0"), 2)]);
globalThis.atob = (text) =>
  text
    .replace(/./g, (letter) => bitsOf(BASE64.indexOf(letter), 6))
    .replace(/.{1,8}/g, (bits) => (bits.length < 8 ? "" : String.fromCharCode(parseInt(bits, 2))));
