// Pans and zooms a drawing. Panning is the browser's own scrolling, so wheels, touch and scroll bars all work.
import type { Box, Point } from "dagre";

const SCALE = { least: 0.02, most: 1.6, legible: 0.5, reading: 0.9 };
const DRAG_PIXELS = 4;

type Size = Pick<Box, "width" | "height">;

export class Viewport {
  private scale = 1;
  private size = { width: 1, height: 1 };

  // `extent` takes up the room of the scaled `canvas`.
  constructor(private frame: HTMLElement, private extent: HTMLElement, private canvas: HTMLElement,
              private onMove: () => void) {
    frame.addEventListener("scroll", onMove);
    // What is in the middle stays there when the frame changes its size.
    let before = this.middle;
    new ResizeObserver(() => {
      frame.scrollBy(before.x - this.middle.x, before.y - this.middle.y);
      before = this.middle;
      onMove();
    }).observe(frame);
    frame.addEventListener("pointerdown", (event) => this.drag(event));
    frame.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const { left, top } = frame.getBoundingClientRect();
      const steps = Math.max(-30, Math.min(30, event.deltaY));
      this.zoom(Math.exp(-steps / 120), { x: event.clientX - left, y: event.clientY - top });
    }, { passive: false });
  }

  private drag(down: PointerEvent) {
    const { frame } = this;
    if (down.pointerType !== "mouse" || down.button !== 0) return;
    if (down.target === frame && (down.offsetX > frame.clientWidth || down.offsetY > frame.clientHeight)) return;
    const { scrollLeft, scrollTop } = frame;
    const dragging = new AbortController();
    addEventListener("pointerup", () => dragging.abort(), { signal: dragging.signal });
    addEventListener("pointermove", (move) => {
      const [dx, dy] = [move.clientX - down.clientX, move.clientY - down.clientY];
      if (Math.hypot(dx, dy) < DRAG_PIXELS) return;
      // Once the frame has the pointer, letting go is no click on a node.
      frame.setPointerCapture(down.pointerId);
      frame.scrollTo(scrollLeft - dx, scrollTop - dy);
    }, { signal: dragging.signal });
  }

  private get middle(): Point {
    return { x: this.frame.clientWidth / 2, y: this.frame.clientHeight / 2 };
  }

  private get fittingScale(): number {
    return Math.min(1, this.frame.clientWidth / this.size.width, this.frame.clientHeight / this.size.height);
  }

  // The point of the drawing that is at `spot` in the frame.
  private under(spot: Point): Point {
    const [frame, canvas] = [this.frame.getBoundingClientRect(), this.canvas.getBoundingClientRect()];
    return { x: (spot.x + frame.left - canvas.left) / this.scale, y: (spot.y + frame.top - canvas.top) / this.scale };
  }

  private setScale(scale: number) {
    this.scale = Math.max(Math.min(SCALE.least, this.fittingScale), Math.min(SCALE.most, scale));
    this.extent.style.width = `${Math.floor(this.size.width * this.scale)}px`;
    this.extent.style.height = `${Math.floor(this.size.height * this.scale)}px`;
    this.canvas.style.transform = `scale(${this.scale})`;
    this.canvas.toggleAttribute("data-far", this.scale < SCALE.legible);
  }

  // Brings a point of the drawing to `spot` in the frame.
  moveTo(point: Point, spot = this.middle) {
    const now = this.under(spot);
    this.frame.scrollBy((point.x - now.x) * this.scale, (point.y - now.y) * this.scale);
    this.onMove();
  }

  // With the column to its right, where its other input is, if there is room for both.
  centre({ x, y, width }: Box) {
    this.moveTo({ x: x + (this.visible().width > 2.4 * width ? 0.58 * width : 0), y });
  }

  zoom(factor: number, spot = this.middle) {
    const point = this.under(spot);
    this.setScale(this.scale * factor);
    this.moveTo(point, spot);
  }

  fit() {
    this.setScale(this.fittingScale);
    this.onMove();
  }

  // Where in the frame a point of the drawing is.
  spotOf(point: Point): Point {
    const origin = this.under({ x: 0, y: 0 });
    return { x: (point.x - origin.x) * this.scale, y: (point.y - origin.y) * this.scale };
  }

  resize(size: Size) {
    this.size = size;
    this.setScale(this.scale);
  }

  // Shows all of a new drawing if that can be read, and otherwise the part around `focus`.
  open(size: Size, focus: Box) {
    this.size = size;
    this.setScale(this.fittingScale > 0.75 ? this.fittingScale : SCALE.reading);
    this.centre(focus);
  }

  reveal(box: Box) {
    const far = this.scale < SCALE.legible;
    if (far) this.setScale(SCALE.reading);
    const { x, y, width, height } = this.visible();
    const inside = 2 * Math.abs(box.x - x) + box.width < width && 2 * Math.abs(box.y - y) + box.height < height;
    if (far || !inside) this.centre(box);
  }

  visible(): Box {
    const { clientWidth, clientHeight } = this.frame;
    return { ...this.under(this.middle), width: clientWidth / this.scale, height: clientHeight / this.scale };
  }
}
