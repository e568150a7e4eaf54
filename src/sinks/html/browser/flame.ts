/** Runs in the browser from its own source text, so it may use nothing else in this package. */
export function enhanceFlame(): void {
  const flame = document.querySelector<HTMLElement>(".flame");
  if (!flame) return;
  const find = <T extends HTMLElement>(selector: string): T => flame.querySelector(selector) as T;
  const [graph, detail, matches] = [find(".graph"), find(".detail"), find(".matches")];
  const search = find<HTMLInputElement>("[type=search]");
  const reset = find<HTMLButtonElement>(".reset");
  const top = find(".box");

  // A box holds a frame's button, and then a row of its children's boxes.
  const buttonOf = (box: HTMLElement): HTMLElement => box.firstElementChild as HTMLElement;
  const childrenOf = (box: HTMLElement): HTMLElement[] => [...(box.children[1]?.children ?? [])] as HTMLElement[];
  const parentOf = (box: HTMLElement): HTMLElement | null => box.parentElement?.closest(".box") ?? null;
  const boxOf = ({ target }: Event): HTMLElement | null =>
    (target as HTMLElement).closest("button")?.parentElement ?? null;
  const isShown = (box: HTMLElement): boolean => box.offsetWidth > 0;

  let zoomed = top;

  function describe(box: HTMLElement): void {
    const { title, dataset } = buttonOf(box);
    detail.replaceChildren(title);
    for (const id of dataset.fixes?.split(" ") ?? []) {
      const fix = document.getElementById(id)?.querySelector(".title");
      if (!fix) continue;
      const link = document.createElement("a");
      link.href = `#${id}`;
      link.textContent = fix.textContent;
      detail.append(" · ", link);
    }
  }

  function zoom(box: HTMLElement): void {
    for (const old of graph.querySelectorAll(".zoomed")) old.classList.remove("zoomed", "above");
    box.classList.add("zoomed");
    for (let above = parentOf(box); above; above = parentOf(above)) above.classList.add("zoomed", "above");
    zoomed = box;
    reset.disabled = box === top;
    describe(box);
    // The graph is one tab stop, which must not be left on a hidden frame.
    rove(box);
  }

  function rove(box: HTMLElement): void {
    find(".graph [tabindex='0']").tabIndex = -1;
    buttonOf(box).tabIndex = 0;
  }

  function highlight(): void {
    const query = search.value.trim().toLowerCase();
    const measure = find<HTMLInputElement>("[name=measure]:checked");
    let count = 0;
    /** Returns the share of the box that matches, counting nested matches once. */
    const visit = (box: HTMLElement): number => {
      const share = Number(box.style.getPropertyValue(`--${measure.value}`));
      const name = buttonOf(box).firstElementChild?.textContent.toLowerCase() ?? "";
      const isMatch = query !== "" && share > 0 && name.includes(query);
      buttonOf(box).classList.toggle("match", isMatch);
      count += Number(isMatch);
      const below = childrenOf(box).reduce((sum, child) => sum + visit(child), 0);
      return share * (isMatch ? 1 : below);
    };
    const percent = (100 * visit(top)).toFixed(1);
    const unit = measure.parentElement?.textContent.toLowerCase();
    const found =
      count > 0 ? `${count} ${count === 1 ? "frame" : "frames"}, ${percent}% of ${unit}` : "No frame matches";
    matches.textContent = query === "" ? "" : found;
  }

  function neighbour(box: HTMLElement, key: string): HTMLElement | null | undefined {
    if (key === "ArrowUp") return parentOf(box);
    if (key === "ArrowDown") return childrenOf(box).find(isShown);
    let level = [top];
    while (!level.includes(box)) level = level.flatMap(childrenOf);
    level = level.filter((other) => other === box || isShown(other));
    return level[level.indexOf(box) + (key === "ArrowLeft" ? -1 : 1)];
  }

  function onFrame(type: string, act: (box: HTMLElement) => void): void {
    graph.addEventListener(type, (event) => {
      const box = boxOf(event);
      if (box) act(box);
    });
  }
  onFrame("click", zoom);
  onFrame("mouseover", describe);
  onFrame("focusin", (box) => {
    rove(box);
    describe(box);
  });
  graph.addEventListener("mouseleave", () => describe(zoomed));
  graph.addEventListener("keydown", (event) => {
    const box = boxOf(event);
    if (event.key === "Escape") zoom(top);
    if (!box || !event.key.startsWith("Arrow")) return;
    event.preventDefault();
    buttonOf(neighbour(box, event.key) ?? box).focus();
  });
  reset.addEventListener("click", () => zoom(top));
  search.addEventListener("input", highlight);
  find(".switch").addEventListener("change", highlight);
}
