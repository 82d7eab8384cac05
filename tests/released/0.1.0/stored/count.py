result = len(df)
