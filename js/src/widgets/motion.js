// The animations of a widget: which must be waited for, and which can be cut short.
import { isWithin } from "../dom/dom.js";

/** @type {{target: Element, endsAt: number}[]} What was cut short, and when it would have ended. */
let skipped = [];

/** @param {Animation} animation */
const effectOf = (animation) => /** @type {KeyframeEffect & {target: Element}} */ (animation.effect);

/** The short animations that slide or fade any of them, or text in them. @param {Element[]} elements */
function animationsOf(elements) {
  return document.getAnimations().filter((animation) => {
    const effect = effectOf(animation);
    const { target } = effect;
    if (animation.playState !== "running" || !target || effect.pseudoElement || !(Number(effect.getComputedTiming().endTime) < 1500)) return false;
    if (animation instanceof CSSTransition && /color|shadow|font-weight/.test(animation.transitionProperty)) return false;
    return elements.some((element) => isWithin(element, target) || (isWithin(target, element) && /\S/.test(target.textContent ?? "")));
  });
}

/** @param {Element[]} elements */
export function inMotion(elements) {
  return animationsOf(elements).length > 0;
}

/**
 * The animations with which pop-ups open or close. What moves inside one keeps its pace: a month that has slid out
 * may stay in the page for as long.
 * @param {Element[]} popups
 */
export function skippable(popups) {
  return animationsOf(popups).filter((animation) => {
    const { target } = effectOf(animation);
    return animation.playbackRate > 0 && popups.some((popup) => isWithin(popup, target) || target.textContent === popup.textContent);
  });
}

/** Bring them to their end, with the events that the page waits for. @param {Element[]} popups */
export function skipMotion(popups) {
  for (const animation of skippable(popups)) {
    const effect = effectOf(animation);
    skipped.push({ target: effect.target, endsAt: performance.now() + Number(effect.getComputedTiming().endTime) - Number(animation.currentTime) });
    animation.finish();
  }
}

/** Whether a pop-up that was faded out early is left for a timer to remove. Until then it may cover the page. */
export function lingers() {
  skipped = skipped.filter(({ endsAt }) => performance.now() < endsAt);
  return skipped.some(({ target }) => target.checkVisibility({ visibilityProperty: true }) && !target.checkVisibility({ opacityProperty: true }));
}
