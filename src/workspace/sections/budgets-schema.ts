import { section } from "./fields.js";

export const budgetsSchema = section({});
