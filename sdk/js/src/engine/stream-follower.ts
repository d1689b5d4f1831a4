import type { Limits, ServerFrame } from "../protocol.js";
import { streamKey, type StreamRef, type Update } from "./port.js";
import type { Queries } from "./queries.js";

interface Following {
  stream: StreamRef;
  text: string;
  part: number;
  isAsking?: boolean;
}

/** Follows the streams that are on show, and puts their pieces together. None of it is stored. */
export class StreamFollower {
  readonly #queries: Queries;
  readonly #emit: (update: Update) => void;
  /**
   * The streams that this connection asked for last, the oldest first. The protocol has no way to stop following, so one
   * that is no longer on show keeps its place, without a value, until it is pushed out as it is on the server.
   */
  readonly #asked = new Map<string, Following | undefined>();
  #capacity = 0;

  constructor(queries: Queries, emit: (update: Update) => void) {
    this.#queries = queries;
    this.#emit = emit;
  }

  /** `streams` has the most important first. */
  follow(streams: ReadonlyMap<string, StreamRef>, { followedStreams }: Limits): void {
    if (!streams.size && !this.#asked.size) return;
    this.#capacity = followedStreams;
    const wanted = new Map([...streams].slice(0, followedStreams));
    for (const key of this.#asked.keys()) if (!wanted.has(key)) this.#asked.set(key, undefined);
    for (const [key, stream] of wanted) if (!this.#asked.get(key)) this.#ask({ stream, text: "", part: 0 });
  }

  /** Tells the text so far again, for a client that has only now begun to show these streams. */
  repeat(streams: readonly StreamRef[] = []): void {
    for (const stream of streams) this.#tell(this.#asked.get(streamKey(stream)));
  }

  take(frame: ServerFrame): void {
    if (frame.type !== "stream") return;
    const following = this.#asked.get(streamKey(frame));
    if (!following) return;
    if (frame.append && frame.part !== following.part + 1) {
      if (!following.isAsking) this.#ask(following);
      return;
    }
    following.text = frame.append ? following.text + frame.text : frame.text;
    following.part = frame.part;
    this.#tell(following);
  }

  connectionEnded(): void {
    this.#asked.clear();
  }

  #tell(following: Following | undefined): void {
    if (following?.text) this.#emit({ type: "piece", ...following.stream, text: following.text });
  }

  /** A refusal means that the message is gone, which an event will tell. */
  #ask(following: Following): void {
    const key = streamKey(following.stream);
    this.#asked.delete(key);
    this.#asked.set(key, following);
    following.isAsking = true;
    const finish = () => (following.isAsking = false);
    this.#queries.ask({ type: "stream.follow", ...following.stream }).then(finish, finish);
    if (this.#asked.size <= this.#capacity) return;
    const [[oldestKey, oldest]] = this.#asked as unknown as [[string, Following | undefined]];
    this.#asked.delete(oldestKey);
    if (oldest) this.#ask(oldest);
  }
}
