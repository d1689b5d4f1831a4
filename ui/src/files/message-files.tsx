import type { MessageFile } from "bida";
import { FileRow } from "./file-row";
import { frameOf } from "./frame";
import { kindOf } from "./kinds";
import { Picture } from "./picture";
import { Player } from "./player";

interface Props {
  files: readonly MessageFile[];
  tabIndex: number;
  /** Opens the viewer at the file with this index. */
  onView: (index: number) => void;
}

/**
 * The width of a bubble with these files, which neither its caption nor its status may change. Frames fill it and keep their
 * shape, so it is that of the narrowest, which would otherwise grow too tall.
 */
export function widthPxOf(files: readonly MessageFile[]): number {
  const pictures = files.filter((file) => kindOf(file) === "picture");
  const framed = [...(pictures.length === 1 ? pictures : []), ...files.filter((file) => kindOf(file) === "video")];
  return Math.min(...[{}, ...framed].map((file) => frameOf(file).widthPx));
}

/**
 * A message's pictures, and below them its other files. Each is keyed by its index, since its id changes when the message
 * is sent.
 */
export function MessageFiles({ files, tabIndex, onView }: Props) {
  const pictures = [...files.entries()].filter(([, file]) => kindOf(file) === "picture");
  const lone = pictures.length === 1 && pictures[0] ? frameOf(pictures[0][1]) : undefined;
  return (
    <div class="files">
      {pictures.length > 0 && (
        <div
          class={lone ? (lone.isFilled ? "lone-picture" : "lone-picture whole") : "album"}
          style={lone && { aspectRatio: `${lone.widthPx} / ${lone.heightPx}` }}
        >
          {pictures.map(([index, file]) => (
            <Picture key={index} file={file} tabIndex={tabIndex} onView={() => onView(index)} />
          ))}
        </div>
      )}
      {files.map((file, index) => {
        const kind = kindOf(file);
        const Shown = kind === "file" ? FileRow : Player;
        return kind !== "picture" && <Shown key={index} file={file} tabIndex={tabIndex} />;
      })}
    </div>
  );
}
