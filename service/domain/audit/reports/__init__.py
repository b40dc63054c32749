"""What an audit shows its reader: the verdict, takings, hands, traces and proofs."""
