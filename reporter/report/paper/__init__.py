"""The committee paper: one document over many built reports."""
