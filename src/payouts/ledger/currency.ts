/** The currencies whose minor unit in ISO 4217 is not a hundredth. `Intl` gives the digits to display, which differ. */
const CURRENCIES_BY_DIGITS = [
  [0, "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF"],
  [3, "BHD IQD JOD KWD LYD OMR TND"],
  [4, "CLF UYW"],
] as const;

/** The decimal places of a currency's minor unit. */
export const minorUnitDigits = (currency: string): number =>
  CURRENCIES_BY_DIGITS.find(([, codes]) => codes.includes(currency))?.[0] ?? 2;

export const microsPerMinorUnit = (digits: number): number => 10 ** (6 - digits);

/** An amount as a decimal text: 5250 with 2 digits is "52.50". */
export function decimalText(units: number, digits: number): string {
  const text = String(Math.abs(units)).padStart(digits + 1, "0");
  const point = text.length - digits;
  return `${units < 0 ? "-" : ""}${text.slice(0, point)}${digits > 0 ? "." : ""}${text.slice(point)}`;
}
