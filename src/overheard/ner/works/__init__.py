"""Find the songs and albums that each post is about.

``table`` lists the titles that a collection may hold, and how often each can be expected.
``evidence`` weighs each use of one against the chance that the words mean something else.
``finding`` joins those with the titles that only the reader marked, and with the post's context.
"""
