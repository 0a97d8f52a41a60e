from overheard.indexer.view import View

followed_plays = View.plays
