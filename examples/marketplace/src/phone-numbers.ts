// Long numbers are ordinary in a shop, so those that are something else are set aside before the rest is masked.

const DAY_OR_MONTH = /(?:[0-2]?\d|3[01])/.source;
const YEAR = /(?:19|20)\d\d/.source;
const TIME = /(?:[01]?\d|2[0-4])[:.][0-5]\d(?::[0-5]\d)?/.source;
const AMOUNT = /(?:\d{1,3}(?:[ .,]\d{3}){1,2}|\d{1,8})(?:[.,]\d\d)?/.source;
const CURRENCY = /(?:[$€£¥元]|USD|EUR|GBP|CNY)/.source;

const OTHER_NUMBERS = [
  `${YEAR}[-./ ]${DAY_OR_MONTH}[-./ ]${DAY_OR_MONTH}(?:T${TIME})?`,
  `${DAY_OR_MONTH}[-./]${DAY_OR_MONTH}[-./](?:${YEAR}|\\d\\d)`,
  `${YEAR}(?:0[1-9]|1[0-2])[0-3]\\d`,
  `${YEAR}[- ]${YEAR}`,
  `${TIME}(?:-${TIME})?`,
  `${CURRENCY} ?${AMOUNT}(?:-${AMOUNT})?`,
  `${AMOUNT}(?:-${AMOUNT})? ?${CURRENCY}`,
  /(?:#|\b(?:order|invoice|tracking|serial|isbn)(?: number| no\.?)?(?: is|:)? #?)[a-z]{0,4}\d[\d-]{0,30}/.source,
];

/** Only a whole number counts: "06.12.34.56.78" starts like a date, and is a phone number. */
const OTHER_NUMBER = new RegExp(`(?<![\\d+]|\\d[-.])(${OTHER_NUMBERS.join("|")})(?![-.]?\\d)`, "i");
const PHONE_NUMBER = /(?<!\d)\+?\(?\d(?:\)?[-. ]?\(?\d){6,14}(?!\d)/g;

export function maskPhoneNumbers(text: string): string {
  // `split` puts what it captured at the odd indexes.
  return text
    .split(OTHER_NUMBER)
    .map((part, index) => (index % 2 === 1 ? part : part.replace(PHONE_NUMBER, "[number removed]")))
    .join("");
}
