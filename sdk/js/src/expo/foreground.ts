import { AppState } from "react-native";

/** Calls `wake` whenever the app comes to the foreground, where it may find its socket dead. Returns how to stop that. */
export function onForeground(wake: () => void): () => void {
  const subscription = AppState.addEventListener("change", (state) => {
    if (state === "active") wake();
  });
  return () => subscription.remove();
}
