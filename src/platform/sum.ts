export function sum(numbers: Iterable<number>): number;
export function sum<Item>(items: Iterable<Item>, weigh: (item: Item) => number): number;
export function sum<Item>(items: Iterable<Item>, weigh: (item: Item) => number = Number): number {
  let total = 0;
  for (const item of items) total += weigh(item);
  return total;
}
