import { expect, test } from "vitest";
import { maskPhoneNumbers } from "../src/phone-numbers.js";

test.each([
  "555 0100",
  "555-0100-200",
  "+1 555 0100 200",
  "+1 (212) 555-0100",
  "(212) 555-0100",
  "212.555.0100",
  "2025550100",
  "+44 20 7946 0958",
  "020 7946 0958",
  "06.39.98.12.34",
  "06 39 98 12 34",
  "+86 138 0013 8000",
])("%s is masked", (number) => {
  expect(maskPhoneNumbers(`Call ${number}.`)).toBe("Call [number removed].");
});

test.each([
  "Can I collect it on 2027-01-15?",
  "2027-01-15 14:30, or 2027-01-16T09:00:00",
  "15.01.2027, 01/15/2027, 15-01-27 10.30 or 20270115",
  "From 2027-01-15 - 2027-01-20",
  "I rode it 2019-2024",
  "I am home 9.30-17.30, or 18:00-20:00",
  "It cost €1 250 000, 1.250.000 € or $12500.00",
  "I can pay 1200-1500 EUR",
  "Order 112-4567890-1234567",
  "My order number is 20481234, on invoice no. 7700123",
  "It is #12345678",
  "Tracking: 9400111899223197428490",
  "It is 120 x 60 x 75 cm",
])("%s stays as it is", (text) => {
  expect(maskPhoneNumbers(text)).toBe(text);
});

test("a phone number is masked right beside a date, a time or a price", () => {
  expect(maskPhoneNumbers("2027-01-15 555 0100 14:30 555 0101 200 €")).toBe(
    "2027-01-15 [number removed] 14:30 [number removed] 200 €",
  );
});
