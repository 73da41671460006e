// The model is naive on purpose: lists, filters and sums over what clients saw. It imports nothing from the product.

export const sum = (items, amountOf = (item) => item) => items.reduce((total, item) => total + amountOf(item), 0);

export function claim(holds, message) {
  if (!holds) throw new Error(message);
}

export const claimEqual = (found, expected, what) =>
  claim(found === expected, `${what} is ${found}, and should be ${expected}`);

export const claimWithin = (found, least, most, what) =>
  claim(
    found >= least && found <= most,
    `${what} is ${found}, and should be ${least === most ? least : `${least} to ${most}`}`,
  );
