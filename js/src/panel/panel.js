// The panel's own window. Python writes its parts; this swaps them in, keeps the focus, and sends what is pressed.

/** @param {Element | null} element */
const isText = (element) => element instanceof HTMLInputElement && element.type === "text";

/** @param {(message: object) => void} send */
export function start(send) {
  /** @type {(source: HTMLElement, value?: string) => void} */
  const say = (source, value = "") => {
    const form = source.closest("form");
    send({ do: source.dataset.do, of: source.dataset.of ?? "", value, form: form ? Object.fromEntries(new FormData(form)) : {} });
  };
  addEventListener("click", ({ target }) => {
    const button = /** @type {Element} */ (target).closest("button[data-do]");
    if (button instanceof HTMLButtonElement && button.ariaDisabled !== "true") say(button);
  });
  addEventListener("change", ({ target }) => {
    const field = /** @type {HTMLInputElement} */ (target);
    if (field.dataset.do && !swapping) say(field, field.type === "checkbox" ? String(field.checked) : field.value);
  });
  addEventListener("submit", (event) => event.preventDefault());
  addEventListener("keydown", ({ key }) => key === "Escape" && document.getElementById("cancel")?.click());
}

let swapping = false;

/** @param {Record<string, string>} parts HTML by the id of its place. */
export function show(parts) {
  const focus = document.activeElement;
  const typed = focus instanceof HTMLInputElement && isText(focus) && focus.value !== focus.defaultValue ? focus.value : null;
  const listed = document.querySelectorAll("#steps li").length;
  swapping = true;
  for (const [id, html] of Object.entries(parts)) /** @type {Element} */ (document.getElementById(id)).innerHTML = html;
  swapping = false;
  const steps = document.querySelectorAll("#steps li");
  if (steps.length > listed && !document.querySelector("#task *")) steps[steps.length - 1].scrollIntoView({ block: "nearest" });
  const same = focus?.id ? document.getElementById(focus.id) : null;
  if (same && same !== focus && typed !== null) /** @type {HTMLInputElement} */ (same).value = typed;
  const opened = "task" in parts && !same?.closest("#task") ? document.querySelector("#task [data-first]") : null;
  const next = opened ?? same ?? (focus?.isConnected ? null : document.querySelector("footer button"));
  if (next instanceof HTMLElement && next !== focus) next.focus();
}
