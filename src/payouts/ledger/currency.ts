/** The decimal places of a currency's smallest coin: 2 for USD, 0 for JPY, 3 for KWD. */
export const minorUnitDigits = (currency: string): number =>
  new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions().maximumFractionDigits ?? 2;

export const microsPerMinorUnit = (digits: number): number => 10 ** (6 - digits);
