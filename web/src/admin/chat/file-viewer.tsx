import type { MessageFile } from "bida";
import { Dialog } from "bida-ui/controls/dialog.tsx";
import { kindOf, type Kind } from "bida-ui/files/kinds.ts";
import { nameOf } from "bida-ui/files/names.ts";
import { useText } from "bida-ui/i18n/index.ts";
import { useState } from "preact/hooks";
import { query } from "../api/requests";
import { useLoad } from "../api/use-load";
import { t } from "../i18n";
import { Awaited } from "../parts/states";

function Media({ file, kind, name }: { file: string; kind: Kind; name: string }) {
  const link = useLoad((signal) => query("file.link", { file }, signal));
  const [hasFailed, setFailed] = useState(false);
  const onError = () => setFailed(true);
  if (hasFailed) {
    return (
      <p class="error-text" role="alert">
        {t().chat.cannotShow}
      </p>
    );
  }
  const Player = kind === "video" ? "video" : "audio";
  return (
    <Awaited loaded={link}>
      {({ url }) =>
        kind === "picture" ? (
          <img class="media" src={url} alt={name} onError={onError} />
        ) : (
          <Player class="media" src={url} aria-label={name} controls onError={onError} />
        )
      }
    </Awaited>
  );
}

/** Shows or plays a file. Its sender chose its preview, which may show something else, so that can be seen too. */
export function FileViewer({ file, onClose }: { file: MessageFile; onClose: () => void }) {
  const name = nameOf(file, useText());
  const [showsPreview, setShowsPreview] = useState(false);
  return (
    <Dialog title={name} onClose={onClose}>
      <div class="file-viewer stack">
        <Media file={file.file} kind={kindOf(file)} name={name} />
        {file.preview !== undefined && (
          <details onToggle={() => setShowsPreview(true)}>
            <summary class="link-button">{t().chat.preview}</summary>
            {showsPreview && <Media file={file.preview} kind="picture" name={t().chat.preview} />}
          </details>
        )}
      </div>
    </Dialog>
  );
}
