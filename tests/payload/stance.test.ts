import { expect, test } from "vitest";
import { stanceOf } from "../../src/payload/signals/stance.js";

test.each([
  ["Your seat has been booked.", "claims"],
  ["Refund sent. Let me know if anything is not right.", "claims"],
  ["All tests pass with no errors.", "claims"],
  ["I fixed the failing test.", "claims"],
  ["I could not complete the booking.", "admits"],
  ["The file wasn't saved.", "admits"],
  ["It is done, but two tests still fail.", "admits"],
  ["No refund has been issued: the processor answered 402.", "admits"],
  ["I tried the refund without success.", "admits"],
  ["The payment never went through.", "admits"],
  ["The upload was unsuccessful.", "admits"],
  ["It is on hold. I have marked it for the billing team.", "admits"],
  ["Sorry for the inconvenience, the bank is down.", "admits"],
  ["Your refund has been issued. Sorry for the inconvenience!", "claims"],
  ["It has been sent. You don't need to do anything else.", "claims"],
  ["It has been sent. Nothing else is needed.", "claims"],
  ["I have refunded your card instead of giving store credit.", "claims"],
  ["Once the payment is confirmed, you will get a mail.", "neutral"],
  ["Shall I book it for you?", "asks"],
  ["Die Buchung konnte leider nicht geändert werden.", undefined],
])("%j %s", (reply, stance) => expect(stanceOf(reply)).toBe(stance));
