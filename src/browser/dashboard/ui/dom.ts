// Every element is built here. Strings only ever become text nodes, so users' text cannot become markup.

export type Child = Node | string | false | null | undefined;

const present = (children: Child[]) => children.filter((child): child is Node | string => Boolean(child));

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML" | "style">> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...present(children));
  return element;
}

export const fill = (parent: Element, ...children: Child[]): void => parent.replaceChildren(...present(children));

let lastId = 0;

export const newId = (): string => `id-${++lastId}`;
