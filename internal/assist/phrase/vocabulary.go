package phrase

// vocabulary returns the alternatives that a pattern means by <name>.
func vocabulary(name string) string {
	switch name {
	// What surrounds a request and leaves its meaning alone.
	case "filler":
		return "please|kindly|hey [there]|hi [there]|hello [there]|hiya|howdy|yo|ok|okay|alright|right|so|well|now|just|um|uh|hmm|oh|ah|ugh|oops|whoops|" +
			"reeve|also|and|then|next|first|but|actually|quickly|simply|sorry|yes|yeah|sure|sudo|good (morning|afternoon|evening)|" +
			"excuse me|quick (one|question|thing)|one more thing|by the way|btw|go ahead and|go and|morning|be a (dear|pal) and|do me a (favour|favor) and|" +
			"when you (get|have) a (chance|moment|minute|second|sec)|if (possible|you (can|could|would|do not mind))|while you are at it"
	case "asking":
		return "(can|could|would|will) (you|we) [please|maybe|possibly|perhaps] [be able to|mind|be so kind as to|be kind enough to]|do you mind|" +
			"(do you think|any chance|i (wonder|was wondering) if|i was hoping|it would be (great|nice|good) if|i would (appreciate|like|love) it if) you (can|could|would)|" +
			"i (want|need|would like) you to|let us|[it is] time to|help me [to]|how about [you|we]|why do not you|you can|feel free to|" +
			"(is it|would it be) possible [for you] to|any chance of"
	case "wishing":
		return "[i|we] [really|just|also|still|only] (want|need|would like|would love|would prefer|wish) to [be able to]|id like to|i (have|am trying|am looking|am ready) to"
	case "thanks":
		return "please|[many] thanks [a lot|so much|in advance]|thank you [very much|so much]|cheers|ta|for (me|us)|[right] now|right away|asap|straight away|" +
			"at your [earliest] convenience|and thank you|real quick|quickly|too|as well|also|mate|buddy|reeve|ok|okay|lol|(will|would|can|could) you|if (possible|you (can|could|would|please|do not mind))|" +
			"when you (can|(get|have) a (chance|moment|minute|second|sec))|would be (great|nice|good|lovely|handy)"
	case "machine":
		return "[this|my|the|our] [whole|entire] (machine|computer|system|laptop|pc|box|desktop|server|host|workstation|os)|here"
	case "here":
		return "[on|onto|to|in|into|from|off [of]] (this|my|the|our) (machine|computer|system|laptop|pc|box|desktop|server|host|workstation)|[on|in|from] here|" +
			"(to|from) my (packages|config|configuration|setup)|system-wide|system wide|globally"
	case "sources":
		return "[the|my] (repo~|repository|repositories|catalogue|catalog|archive|apt|nix|nixpkgs|debian [repo~]|ubuntu|nixos|package (manager|list~))"

	// Verbs.
	case "install":
		return "[go|(download|fetch|get|grab|find) and] install|try (installing|to install)"
	case "get":
		return "[go] (get|grab|fetch|give|bring) [me|us]|let me have|add|download|hook me up with|set me up with|pull in|throw in|load [up]|have|(can|could|may) (i|we) [please] (have|get)"
	case "want":
		return "[i|we] [really|just|also|still|only|do] (want|need|require|would like|would love|would prefer|prefer|could [really] use|could [really] do with|will need|will take|will have|am going to need|am missing)|id like|" +
			"<machine> (needs|could use|is missing)"
	case "remove":
		return "[completely|fully] (remove|uninstall|un-install|deinstall|purge|get rid of)"
	case "discard":
		return "[completely|fully] (delete|erase|drop|ditch|nuke|scrap|trash|dump|wipe|lose|take (away|off|out)|throw (away|out)|do away with|kick out)"
	case "upgrade":
		return "update [and upgrade]|upgrade|patch"
	case "undo":
		return "undo|revert|reverse|rollback|roll back|roll-back|take back|back out"
	case "show":
		return "(show|tell|give) [me|us]|list|display|print|see|view|check|let me (see|know)|know"
	case "on":
		return "enable|activate|(turn|switch) on|set up|setup|configure"
	case "off":
		return "disable|deactivate|(turn|switch|shut) off"
	case "not":
		return "[i|we|you] [really] ((do|did|does|would|will|should|must|can|am|have) not|never|no longer)|not|no need (to|for)|rather not|i would rather not|avoid"

	// Nouns.
	case "program":
		return "package~|app~|application~|program~|programme~|tool~|utility|utilities|software"
	case "updates":
		return "update~|upgrade~|patch|patches|fixes"
	case "change":
		return "change|action|step|operation|install|installation|removal|uninstall|upgrade|update|setup|command|transaction|thing|one"
	case "boot":
		return "(at|on|during|upon|after|with) [the|every|each|next|system|a] (boot [up|time]|bootup|startup|start-up|start up|reboot)|automatically [(at|on) (boot|startup)]|" +
			"when (<machine>|it|i) (boot~|start~) [up]"
	case "daemon":
		return "[systemd] (service|daemon|unit)"

	// What can begin a clause, and so ends the one before it.
	case "opener":
		return "install|uninstall|remove|upgrade|update|undo|revert|reboot|restart|enable|disable|delete|purge|never|nevermind|because|since|unless|if|when|once|" +
			"(i|we|you|it|that|this|they|there|my|do|does|is|are|can|could|would|will|should|what|how|why|no|wait|let|tell|show|get|give|add|set|turn|switch|" +
			"put|take|keep|leave|search|look|roll|start|stop|run|open|connect|pair|schedule|clean|free|hold|pin|try|use|change|skip|ignore|send|check) _|" +
			"make (it|the|my|sure|me|them)|find (me|a|an)|(please|just|then|also|now|actually|only) <opener>"
	}
	panic("phrase: the vocabulary has no " + name)
}

// Lists of single words.
const (
	// doubting words make a clause something other than a plain order.
	doubting = "not no never nor neither without unless if whether maybe perhaps might should suppose supposing imagine pretend hypothetically " +
		"kidding joking joke jk wait cancel nevermind forget scratch later tomorrow tonight after before until once when except instead or " +
		"said says say told tells suggests suggested recommends wrote asked nope nah"

	// pointing words stand for something that was named elsewhere, or for nothing.
	pointing = "it that this them these those one both everything anything nothing all something stuff things thing whatever me you us myself yourself"

	// grammatical words are never part of a package's name.
	grammatical = "a an the my your our his her their its i we he she they is are was were be been am do does did has have had will would can could " +
		"to of in on at by for from with into onto off out up down over about as than so very too how what why where who which there here some any every"

	// everyday words are mostly meant as English, though a package or a command has the name.
	everyday = "help time more less most sleep hello hi yes no ok okay test date info money food coffee tea water beer love luck life home work rest break " +
		"advice answers ideas access space room power speed memory internet network sound audio video music light dark color colour file files " +
		"back lost going started ready better well done rid away again now please thanks true false free top last look watch wait write read " +
		"sort join cut paste link touch kill clear reset exit quit login logout shutdown reboot halt stop start open close install remove " +
		"update upgrade undo redo search find list show set get add run try use see say talk play print mail news users groups who which " +
		"size sum split fold head tail tree screen window windows desktop system computer machine package packages software app apps " +
		"new old good bad nice fast slow big small other another same next first latest everyone peace quiet sense support security privacy " +
		"hand favour favor chance moment second minute soon real calendar clock timezone wallpaper background driver drivers firmware password name address resume"

	// belongings are what a program has; after its name they mean something other than the program.
	belongings = "cache caches history config configs configuration settings preferences profile profiles data cookies bookmarks passwords " +
		"plugin plugins extension extensions addon addons add-ons theme themes image images container containers volume volumes " +
		"log logs file files folder folders directory directories session sessions branch branches repo repository hooks remote " +
		"icon shortcut launcher account accounts messages emails database databases table key keys backup backups tab tabs " +
		"photos pictures documents downloads videos notes dotfiles"

	// kinds say what sort of program a name is, as in "the Chromium browser".
	kinds = "browser web editor text code image photo video audio music media player client mail email viewer reader pdf manager password file " +
		"terminal emulator compiler debugger interpreter language programming shell suite office messenger chat game monitor system " +
		"cli ide server database recorder multiplexer desktop runtime"
)
