/** What stands in for content that is loading, has failed or is empty. */

import { Placeholder } from "bida-ui/controls/placeholder.tsx";
import { useLanguage, useText } from "bida-ui/i18n/index.ts";
import { TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Failure } from "../api/http";
import type { Loaded } from "../api/use-load";
import type { Paged } from "../api/use-paged";
import { t } from "../i18n";

/** Returns a function that words a request's failure. */
export function useDescribe(): (error: unknown) => string {
  const { describe } = useLanguage();
  const own: Record<string, string> = t().failures;
  return (error) => (error instanceof Failure && own[error.code]) || describe(error);
}

export function Loading() {
  return (
    <p class="loading soft delayed" role="status">
      {useText().common.loading}
    </p>
  );
}

function Failed({ error, onRetry }: { error: unknown; onRetry: () => void }) {
  const describe = useDescribe();
  return (
    <Placeholder icon={TriangleAlert} title={t().lists.failed} detail={describe(error)} alert>
      <button type="button" class="button" onClick={onRetry}>
        {useText().common.retry}
      </button>
    </Placeholder>
  );
}

interface AwaitedProps<Value> {
  loaded: Loaded<Value>;
  children: (value: Value) => ComponentChildren;
}

export function Awaited<Value>({ loaded, children }: AwaitedProps<Value>) {
  if (loaded.state === "loading") return <Loading />;
  if (loaded.state === "failed") return <Failed error={loaded.error} onRetry={loaded.retry} />;
  return <>{children(loaded.value)}</>;
}

interface ListingProps<Item> {
  paged: Paged<Item>;
  empty: ComponentChildren;
  /** Shows `paged.items`. */
  children: ComponentChildren;
}

/** A paged list in each of its states, with the button that loads more. */
export function Listing<Item>({ paged, empty, children }: ListingProps<Item>) {
  const { items, isLoading, error, hasMore, loadMore } = paged;
  const { common, details } = useText();
  const describe = useDescribe();
  if (items.length === 0 && !hasMore) {
    if (isLoading) return <Loading />;
    return error ? <Failed error={error} onRetry={loadMore} /> : <>{empty}</>;
  }
  return (
    <div class="stack" tabIndex={-1}>
      {items.length > 0 && children}
      {hasMore && (
        <div class="list-end">
          {error !== undefined && (
            <p class="error-text" role="alert">
              {describe(error)}
            </p>
          )}
          <button type="button" class="button" aria-disabled={isLoading} onClick={loadMore}>
            {isLoading ? common.loading : details.showMore}
          </button>
        </div>
      )}
    </div>
  );
}
