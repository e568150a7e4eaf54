/** SQL: the run has real times. One from a source with no clock, such as a chat transcript, starts at the epoch. */
export const IS_DATED = "(start_time >= TIMESTAMP '1971-01-01')";
