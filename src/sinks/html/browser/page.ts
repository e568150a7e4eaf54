/** Runs in the browser from its own source text, so it may use nothing else in this package. */
export function enhancePage(): void {
  const root = document.documentElement;
  root.classList.add("has-script");

  document.getElementById("theme")?.addEventListener("click", () => {
    root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
  });

  function reveal(fragment: string): void {
    const target = document.getElementById(fragment.slice(1).replace(/%3a/i, ":"));
    if (!(target instanceof HTMLDetailsElement)) return;
    for (let at: HTMLElement | null = target; at; at = at.parentElement) {
      if (at instanceof HTMLDetailsElement) at.open = true;
    }
    target.scrollIntoView();
    target.querySelector("summary")?.focus({ preventScroll: true });
  }
  reveal(location.hash);
  addEventListener("hashchange", () => reveal(location.hash));

  async function copyCommand(button: HTMLElement): Promise<void> {
    const command = button.previousElementSibling as HTMLElement;
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(command);
      button.textContent = "Selected";
    }
    setTimeout(() => button.replaceChildren("Copy"), 1500);
  }

  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLElement)) return;
    if (target.dataset.copy) void copyCommand(target);
    // A link to where the address already points changes no hash.
    if (target.closest("a")?.hash === location.hash) reveal(location.hash);
  });

  let openedForPrint: HTMLDetailsElement[] = [];
  addEventListener("beforeprint", () => {
    openedForPrint = [...document.querySelectorAll<HTMLDetailsElement>("details:not([open], .example)")];
    for (const details of openedForPrint) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of openedForPrint) details.open = false;
  });
}
