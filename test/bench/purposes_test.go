package bench

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reeve/internal/catalogue"
	"reeve/internal/core/host/apt/lists"
)

// purposes are model-written and model-labelled, with the packages of which any will do. They keep away from the everyday
// purposes that the tables of knowledge answer.
const purposes = `tune a guitar = lingot fmit gxtuner x42-plugins
find duplicate photos = findimagedupes geeqie fdupes digikam dupeguru
recover deleted photos from a memory card = testdisk recoverjpeg foremost magicrescue
remove metadata from files = mat2 metadata-cleaner libimage-exiftool-perl exiv2
family tree = gramps lifelines geneweb
learn touch typing = klavaro ktouch gtypist tuxtype tipp10 typespeed
solve sudoku = qqwing sudoku sudoku-solver gnome-sudoku ksudoku
draw molecules = chemtool bkchem xdrawchem gchempaint easychem avogadro
simulate electronic circuits = ngspice gnucap oregano simulide qucs-s
track satellites = gpredict predict
decode morse code = xdemorse fldigi morse2ascii multimon-ng
limit the bandwidth of a program = trickle wondershaper
wake a computer over the network = wakeonlan etherwake gwakeonlan
test memory for errors = memtester memtest86+ pcmemtest
count lines of code = cloc sloccount ohcount tokei
stitch panoramas = hugin hugin-tools enblend
make a stop motion film = stopmotion qstopmotion
read barcodes = zbar-tools zbarcam-gtk zbarcam-qt dmtx-utils zxing-cpp-tools qtqr
remind me to take breaks = workrave safeeyes rsibreak xwrits gnome-break-timer
plan scuba dives = subsurface
brew beer = brewtarget
manage recipes = gourmand gnome-recipes anymeal krecipes
design knitting or cross stitch patterns = kxstitch cstitch
compare two pdf files = diffpdf comparepdf diff-pdf-wx diffoscope
normalize the volume of mp3 files = mp3gain normalize-audio python3-rgain3 loudgain rsgain
split an audio file by cue sheet = shntool cuetools mp3splt flacon
check links on a website = linkchecker linkchecker-web linklint webcheck w3c-linkchecker checkbot
mirror a website for offline reading = httrack webhttrack wget httraqt
crack zip passwords = fcrackzip john
hide data in images = steghide outguess stegosuite stegseek
find which process uses the network = nethogs
control fan speed = fancontrol thinkfan mbpfan i8kutils
calibrate a monitor = displaycal argyll gnome-color-manager xcalib
program an avr microcontroller = avrdude uisp avrp arduino
read car diagnostics = scantool obdgpslogger pyobd
predict tides = xtide
study the bible = xiphos bibletime bible-kjv diatheke bibledit
ear training = solfege minuet nootka lenmus
transcribe interviews = transcriber parlatype
make a school timetable = fet tablix2
design printed labels and business cards = glabels kbarcode
block brute force ssh logins = fail2ban sshguard denyhosts crowdsec
detect rootkits = rkhunter chkrootkit unhide
synchronize imap mailboxes = isync offlineimap3 offlineimap imapcopy mailsync interimap
geotag photos with a gps track = gpscorrelate gpscorrelate-gui gpsprune digikam
extract data points from a graph image = engauge-digitizer g3data
render fractals = xaos fraqtive mandelbulber2 gnofract4d fractalnow
go board game = gnugo qgo quarry kigo cgoban
turn based strategy game = wesnoth freeciv freecol triplea freeorion asc lgeneral
racing game = supertuxkart torcs extremetuxracer trigger-rally trophy pink-pony
packet sniffer for the terminal = tcpdump tshark termshark ngrep
copy a failing disk = gddrescue safecopy myrescue dd-rescue
convert subtitles = gaupol subtitleeditor subtitlecomposer gnome-subtitles libsubtitles-perl
catalogue my book collection = tellico gcstar alexandria calibre
spaced repetition = anki mnemosyne parley`

// BenchmarkPurposes builds the index without the long descriptions, without the debtags, and without both.
func BenchmarkPurposes(b *testing.B) {
	s := newSearcher(b)
	files, _ := lists.Find(lists.Dir(s.cache()))
	for _, without := range []string{"neither", "descriptions", "debtags", "descriptions and debtags"} {
		cache := b.TempDir()
		os.MkdirAll(lists.Dir(cache), 0o755)
		for _, f := range files {
			var err error
			switch to := filepath.Join(lists.Dir(cache), f.Name()); {
			case f.Kind == lists.Translation && strings.Contains(without, "descriptions"):
			case f.Kind == lists.Packages && strings.Contains(without, "debtags"):
				err = f.Read(func(r io.Reader) error {
					text, err := io.ReadAll(r)
					os.WriteFile(to, bytes.ReplaceAll(text, []byte("\nTag:"), []byte("\nNot:")), 0o644)
					return err
				})
			default:
				err = os.Symlink(f.Path, to+filepath.Ext(f.Path))
			}
			if err != nil {
				b.Fatal(err)
			}
		}
		c := s.open(cache)
		var asked, first, three, ten int
		for line := range strings.Lines(purposes) {
			purpose, labels, _ := strings.Cut(line, " = ")
			asked++
			at := slices.IndexFunc(c.Search(purpose, 10), func(e catalogue.Entry) bool { return slices.Contains(strings.Fields(labels), e.Name) })
			for limit, count := range map[int]*int{1: &first, 3: &three, 10: &ten} {
				if at >= 0 && at < limit {
					*count++
				}
			}
		}
		figure(b, "without %s: of %d purposes, %d first, %d in the first three and %d in the first ten", without, asked, first, three, ten)
	}
}
