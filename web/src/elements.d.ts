import type { BidaElement, Settings } from "bida-ui";

declare module "preact" {
  namespace JSX {
    interface IntrinsicElements {
      "bida-inbox": HTMLAttributes<BidaElement> & Settings & Record<`onbida-${string}`, (event: Event) => void>;
      "bida-conversation": HTMLAttributes<BidaElement> & Settings;
    }
  }
}
