import type { NewFile } from "bida";

const WIDTH_PX = 960;
const HEIGHT_PX = 540;
const RINGS = 12;

/** A picture for the upload that is to be cut. Each number gives other colours. */
export async function samplePicture(number: number): Promise<NewFile> {
  const canvas = new OffscreenCanvas(WIDTH_PX, HEIGHT_PX);
  const context = canvas.getContext("2d");
  for (let ring = RINGS; ring > 0 && context; ring--) {
    context.fillStyle = `hsl(${number * 70 + ring * 12} 70% ${80 - ring * 4}%)`;
    context.beginPath();
    context.arc(WIDTH_PX / 2, HEIGHT_PX, (ring * WIDTH_PX) / RINGS, 0, 2 * Math.PI);
    context.fill();
  }
  return { content: await canvas.convertToBlob(), name: `sunrise-${number}.png`, width: WIDTH_PX, height: HEIGHT_PX };
}
