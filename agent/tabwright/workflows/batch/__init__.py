"""This package reads, runs, resumes and scores question sets."""
