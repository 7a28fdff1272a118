import type { CallResult, ToolOutput } from './protocol.ts';

const MAX_UNREAD_CHARS = 16 << 20;

type Start = (onOutput: (output: ToolOutput) => void, stop: AbortSignal) => Promise<CallResult>;

/**
 * A call's output as it comes, for one reader. Leaving the loop early cancels the call. A reader
 * that falls 16 Mi characters behind loses the oldest.
 */
export class CallStream implements AsyncIterable<ToolOutput> {
  readonly result: Promise<CallResult>;
  readonly #stop = new AbortController();
  readonly #unread: ToolOutput[] = [];
  #unreadChars = 0;
  #ended = false;
  #wake: (() => void) | undefined;

  constructor(start: Start) {
    this.result = start((output) => this.#add(output), this.#stop.signal);
    const end = () => {
      this.#ended = true;
      this.#wake?.();
    };
    this.result.then(end, end);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<ToolOutput, void> {
    try {
      while (!this.#ended || this.#unread.length > 0) {
        const output = this.#take();
        if (output) yield output;
        else await new Promise<void>((resolve) => (this.#wake = resolve));
      }
      await this.result;
    } finally {
      this.#stop.abort();
    }
  }

  #add(output: ToolOutput): void {
    this.#unread.push(output);
    this.#unreadChars += output.text.length;
    while (this.#unreadChars > MAX_UNREAD_CHARS) this.#take();
    this.#wake?.();
  }

  #take(): ToolOutput | undefined {
    const output = this.#unread.shift();
    this.#unreadChars -= output?.text.length ?? 0;
    return output;
  }
}
