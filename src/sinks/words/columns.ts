export interface Column {
  title: string;
  align?: "left" | "right";
}

export const left = (title = ""): Column => ({ title });

export const right = (title = ""): Column => ({ title, align: "right" });
