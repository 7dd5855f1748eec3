"""Shares the server among visitors: queues, jobs and the worker process."""
