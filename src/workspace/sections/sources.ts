export const DEFAULT_SOURCES = {
  langfuse: {
    host_env: "LANGFUSE_HOST",
    public_key_env: "LANGFUSE_PUBLIC_KEY",
    secret_key_env: "LANGFUSE_SECRET_KEY",
    default_lag: "5m",
  },
};
