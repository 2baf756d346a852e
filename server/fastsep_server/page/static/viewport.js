// Panning and zooming the drawing.

import { byId } from "./dom.js";

const MARGIN = 44;
const LARGEST_FIT = 1.35;
const [LEAST_SCALE, MOST_SCALE] = [0.05, 4];
const LEAST_DRAG = 4; // a press that moves fewer pixels is a click

const canvas = byId("canvas");
let content = { width: 0, height: 0 };
let view = { x: 0, y: 0, scale: 1 };

function show(next) {
  view = next;
  byId("drawing").setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
}

const pan = (dx, dy) => show({ ...view, x: view.x + dx, y: view.y + dy });

export function fit(size = content) {
  content = size;
  const { width, height } = canvas.getBoundingClientRect();
  const room = Math.min((width - MARGIN) / size.width, (height - 2 * MARGIN) / size.height);
  const scale = Math.max(Math.min(room, LARGEST_FIT), LEAST_SCALE);
  show({ x: (width - scale * size.width) / 2, y: (height - scale * size.height) / 2, scale });
}

// The point at (x, y) stays where it is.
export function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const scale = Math.min(Math.max(view.scale * factor, LEAST_SCALE), MOST_SCALE);
  const ratio = scale / view.scale;
  show({ x: x - ratio * (x - view.x), y: y - ratio * (y - view.y), scale });
}

export function bringIntoView(element) {
  const frame = canvas.getBoundingClientRect();
  const box = element.getBoundingClientRect();
  const shift = (before, after) => Math.max(before, 0) + Math.min(after, 0);
  pan(
    shift(frame.left - box.left, frame.right - box.right),
    shift(frame.top - box.top, frame.bottom - box.bottom),
  );
}

function drag(press) {
  const start = view;
  const release = new AbortController();
  const { signal } = release;
  const move = (event) => {
    const [dx, dy] = [event.clientX - press.clientX, event.clientY - press.clientY];
    if (view === start && Math.hypot(dx, dy) < LEAST_DRAG) return;
    // With the pointer captured, the click at the end of a drag goes to no node.
    canvas.setPointerCapture(event.pointerId);
    show({ ...start, x: start.x + dx, y: start.y + dy });
  };
  addEventListener("pointermove", move, { signal });
  addEventListener("pointerup", () => release.abort(), { signal });
  addEventListener("pointercancel", () => release.abort(), { signal });
}

function wheel(event) {
  event.preventDefault();
  const frame = canvas.getBoundingClientRect();
  zoom(Math.exp(-event.deltaY / 500), event.clientX - frame.left, event.clientY - frame.top);
}

canvas.addEventListener("pointerdown", (event) => event.button === 0 && drag(event));
canvas.addEventListener("wheel", wheel, { passive: false });
byId("zoom-in").addEventListener("click", () => zoom(1.25));
byId("zoom-out").addEventListener("click", () => zoom(0.8));
byId("fit").addEventListener("click", () => fit());
new ResizeObserver(() => fit()).observe(byId("stage"));
