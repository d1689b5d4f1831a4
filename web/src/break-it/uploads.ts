import type { Fetch } from "bida";
import type { Faults } from "./faults";
import type { UploadFrame } from "./journal";
import type { Narrator } from "./narrator";

function numberIn(headers: Headers, name: string): number | undefined {
  return headers.has(name) ? Number(headers.get(name)) : undefined;
}

/**
 * Wraps a device's requests for files. A page cannot break a request halfway, so a cut is made of its two effects: the server
 * gets the first half of the bytes, and the device gets a network error.
 */
export function sabotageUploads(faults: Faults, narrator: Narrator, isOffline: () => boolean): Fetch {
  let wasCut = false;
  return async (url, init) => {
    if (isOffline()) throw new TypeError("The device is offline");
    const { method = "GET" } = init;
    if (method === "GET") return fetch(url, init);
    // The first bytes may come with the POST, but there is nothing to resume until that is answered. So they wait for a PATCH.
    const hasBody = init.body && !(method === "POST" && faults.isArmed("cutUpload"));
    const body = hasBody ? await new Response(init.body).blob() : undefined;
    const offset = numberIn(new Headers(init.headers), "Upload-Offset");
    const request: UploadFrame = { type: method as UploadFrame["type"], offset, bytes: body?.size };

    if (body && method === "PATCH" && faults.take("cutUpload")) {
      await fetch(url, { ...init, body: body.slice(0, Math.floor(body.size / 2)) });
      narrator.upload(request, { toServer: true, lost: true, note: "uploadCut" });
      wasCut = true;
      throw new TypeError("The connection was cut");
    }
    const isResuming = wasCut && method === "PATCH";
    if (isResuming) wasCut = false;
    narrator.upload(request, { toServer: true, note: isResuming ? "uploadResumed" : undefined });
    const answer = await fetch(url, { ...init, body });
    const stored = numberIn(answer.headers, "Upload-Offset");
    const note = wasCut && method === "HEAD" ? "uploadKept" : undefined;
    narrator.upload({ type: `${answer.status}`, offset: stored }, { note });
    return answer;
  };
}
