/** Safari ends a composition before the keydown of the Enter that ended it, and marks that key only with this code. */
const IME_KEY_CODE = 229;

/** Whether a key belongs to an input method, which is composing text. */
export function isComposingKey(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === IME_KEY_CODE;
}
