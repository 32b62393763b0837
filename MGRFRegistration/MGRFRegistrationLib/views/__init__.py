"""What the slice, 3D and plot views show. The panel drives them through `review_views.ReviewViews`; start there.

It asks `comparison` which volumes a mode needs, `layers` to put them in the views, `layouts` to arrange the views, and
`aiming` whether to move them, which `framing` does. `sides` keeps points and outlines on their own scan.
Only `desktop` and `layouts` use Slicer's layout manager. Nothing here knows the panel.
"""
