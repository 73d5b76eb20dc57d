retry:
  limit: 3
