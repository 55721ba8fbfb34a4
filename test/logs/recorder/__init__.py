"""Records event logs with real Spark. record.py is the entry point."""
