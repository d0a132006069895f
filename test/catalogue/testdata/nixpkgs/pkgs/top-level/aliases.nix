mapAliases:
self:
with self;
mapAliases {
  seeker = finder;
  relic = throw "'relic' has been removed, as nobody looked after it";
}
