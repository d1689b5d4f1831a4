import { signal } from "@preact/signals";

export const FAULTS = ["loseRequest", "loseOk", "losePush", "doublePush", "failSave", "cutUpload"] as const;
export type Fault = (typeof FAULTS)[number];

/** The failure switches. Each one strikes the next message that it can, and then turns itself off. */
export class Faults {
  private readonly armed = signal<readonly Fault[]>([]);

  /** The switch that was flipped last, of those that are on. */
  get latest(): Fault | undefined {
    return this.armed.value.at(-1);
  }

  isArmed(fault: Fault): boolean {
    return this.armed.value.includes(fault);
  }

  set(fault: Fault, on: boolean): void {
    const others = this.armed.value.filter((armed) => armed !== fault);
    this.armed.value = on ? [...others, fault] : others;
  }

  /** Whether the fault strikes now. */
  take(fault: Fault): boolean {
    if (!this.isArmed(fault)) return false;
    this.set(fault, false);
    return true;
  }
}
