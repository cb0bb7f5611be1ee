import { once } from "node:events";
import { connect, createServer } from "node:net";

/**
 * The network between a browser and a server, as a TCP proxy on loopback. It can be slow, stall, or lose connections.
 * Its URL stays the same when the server behind it is replaced.
 */
class Link {
  url = "";
  /** The URL of the server. */
  target = "";
  /** How many milliseconds each part of an answer takes. */
  delay = 0;
  /** Whether it ends each WebSocket's handshake, as a proxy may. */
  blocksSockets = false;
  #gate = Promise.resolve();
  #connections = new Set();

  /** Keeps back all that the server sends, until the function that it returns is called. */
  stall() {
    let resume;
    this.#gate = new Promise((resolve) => {
      resume = resolve;
    });
    return resume;
  }

  /** Makes the open WebSockets lose all that is sent, and never close. */
  silenceSockets() {
    for (const connection of this.#connections) connection.isSilent = connection.isSocket;
  }

  accept(client) {
    const server = connect(new URL(this.target).port, "127.0.0.1");
    const connection = { client, server, isSocket: false, isSilent: false };
    this.#connections.add(connection);

    let delivered = Promise.resolve();
    const deliver = (action) => {
      const due = new Promise((resolve) => setTimeout(resolve, this.delay));
      delivered = Promise.all([delivered, due, this.#gate]).then(() => connection.isSilent || action());
    };
    server.on("data", (data) => deliver(() => client.write(data)));
    server.on("close", () => deliver(() => client.end()));
    client.on("data", (data) => {
      connection.isSocket ||= /^upgrade: websocket/im.test(data.toString("latin1"));
      if (this.blocksSockets && connection.isSocket) client.destroy();
      else if (!connection.isSilent) server.write(data);
    });
    client.on("close", () => {
      server.destroy();
      this.#connections.delete(connection);
    });
    for (const socket of [client, server]) socket.on("error", () => {}); // A close follows.
  }

  close() {
    for (const { client } of this.#connections) client.destroy();
  }
}

/** Returns a link to a server, which lasts for one test. */
export async function linkTo(t, target) {
  const link = Object.assign(new Link(), { target });
  const listener = createServer((client) => link.accept(client)).listen(0, "127.0.0.1");
  await once(listener, "listening");
  link.url = `http://127.0.0.1:${listener.address().port}`;
  t.after(() => {
    listener.close();
    link.close();
  });
  return link;
}
