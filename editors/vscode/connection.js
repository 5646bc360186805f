// JSON-RPC with a child process, framed as the Language Server Protocol says.
"use strict";
const { spawn } = require("child_process");

const CANCELLED = -32800;

// A notification shows `[text](command:...)` as a link that runs the command, and messages quote the user's files.
const withoutLinks = (message) => message.replaceAll("](", "] (");

class Connection {
  // `handlers` has a function for each message that the server may send. `onEnd` gets the reason, once.
  constructor(command, folder, handlers, onLog, onEnd) {
    this.handlers = handlers;
    this.pending = new Map();
    this.lastId = 0;
    this.input = Buffer.alloc(0);
    this.process = spawn(command, ["lsp"], { cwd: folder, windowsHide: true });
    this.process.stdout.on("data", (bytes) => this.receive(bytes));
    this.process.stderr.on("data", (bytes) => onLog(bytes.toString()));
    this.process.stdin.on("error", () => {}); // the end of the process tells more
    const end = (reason) => {
      if (this.hasEnded) return;
      this.hasEnded = true;
      for (const { resolve } of this.pending.values()) resolve(null);
      onEnd(reason);
    };
    this.process.on("error", (error) => end(error.message));
    this.process.on("close", (code, signal) => end(`it ended with ${signal ?? `exit code ${code}`}`));
  }

  send(message) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    if (!this.hasEnded) this.process.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  notify(method, params) {
    this.send({ method, params });
  }

  // The result is null if the request is cancelled, or the server ends first.
  request(method, params, token) {
    if (this.hasEnded) return Promise.resolve(null);
    const id = ++this.lastId;
    this.send({ id, method, params });
    const listener = token?.onCancellationRequested(() => this.notify("$/cancelRequest", { id }));
    return new Promise((resolve, reject) => this.pending.set(id, { resolve, reject })).finally(() =>
      listener?.dispose(),
    );
  }

  receive(bytes) {
    this.input = Buffer.concat([this.input, bytes]);
    for (let gap; (gap = this.input.indexOf("\r\n\r\n")) >= 0; ) {
      const length = /Content-Length: *(\d+)/i.exec(this.input.toString("ascii", 0, gap))?.[1];
      const end = gap + 4 + Number(length ?? 0);
      if (this.input.length < end) return;
      const body = this.input.toString("utf8", gap + 4, end);
      this.input = this.input.subarray(end);
      if (body) this.dispatch(JSON.parse(body));
    }
  }

  dispatch({ id, method, params, result, error }) {
    if (method) {
      this.handlers[method]?.(params);
      if (id !== undefined) this.send({ id, result: null });
      return;
    }
    const waiting = this.pending.get(id);
    this.pending.delete(id);
    if (error && error.code !== CANCELLED) waiting?.reject(new Error(withoutLinks(error.message)));
    else waiting?.resolve(result ?? null);
  }

  async close() {
    const timer = setTimeout(() => this.process.kill(), 2000);
    this.process.on("close", () => clearTimeout(timer));
    await this.request("shutdown").catch(() => {});
    this.notify("exit");
  }
}

module.exports = { Connection, withoutLinks };
