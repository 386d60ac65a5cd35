// Whether an element is at rest. Frames are waited for only while something moves that could take it along.
import { closest } from "./controls.js";
import { isWithin, styleOf } from "./dom.js";
import { latelyRestyled, latelyScrolled } from "../map/fingerprint.js";

const CARRIES = /^(transform|translate|scale|rotate)/;
const PUSHES = /^(left|top|right|bottom|inset|margin|width|height|maxHeight|maxWidth)/;
const SHORT_MS = 600;

/** Bring the animations with which things open and close to their end. The page gets the events that it waits for. */
export function finishAnimations() {
  const short = document.getAnimations().filter((animation) => {
    const paint = animation instanceof CSSTransition && /color|shadow/.test(animation.transitionProperty);
    const timed = animation.playState === "running" && animation.playbackRate > 0 && animation.timeline === document.timeline;
    return timed && !paint && Number(animation.effect?.getComputedTiming().endTime) <= SHORT_MS;
  });
  for (const animation of short) animation.finish();
  return short.length > 0;
}

export function nextFrame() {
  // A tab in the background draws no frames.
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 100);
  });
}

/**
 * Whether a change in the layout of `other` can move the element. One in a box that floats apart from it cannot.
 * @param {Element} other
 * @param {Element} element
 */
function mayPush(other, element) {
  const apart = closest(other, (at) => isWithin(element, at) || /absolute|fixed/.test(styleOf(at).position));
  return apart !== null && isWithin(element, apart);
}

/** @param {Element} element */
export async function isMoving(element) {
  let suspect = latelyScrolled() || latelyRestyled().some((other) => mayPush(other, element));
  for (const animation of document.getAnimations()) {
    const effect = /** @type {KeyframeEffect} */ (animation.effect);
    if (animation.playState !== "running" || !effect?.target) continue;
    const changes = (/** @type {RegExp} */ kind) => effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => kind.test(key)));
    const around = isWithin(element, effect.target);
    if (!(changes(PUSHES) && mayPush(effect.target, element)) && !(around && changes(CARRIES))) continue;
    const finite = Number(effect.getComputedTiming().endTime) < 3000;
    if (finite && around && !effect.pseudoElement) return true;
    suspect ||= finite || around;
  }
  if (!suspect) return false;
  const centre = () => {
    const box = element.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2, Math.max(1, Math.min(box.width, box.height) / 10)];
  };
  const [x, y, slack] = centre();
  await nextFrame();
  await nextFrame();
  const [nowX, nowY] = centre();
  return Math.hypot(nowX - x, nowY - y) > slack;
}
