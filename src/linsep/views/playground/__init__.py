"""`linsep play`: move points about in a browser, and watch the learners respond."""
