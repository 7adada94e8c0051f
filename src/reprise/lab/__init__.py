"""Parameters, and the pipeline stages that join the packages below."""
