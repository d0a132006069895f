package guards

func guards() []guard {
	const (
		keeper  = "internal/core/keeper "
		decide  = "internal/core/policy TestTheDecisionOverItsWholeInputSpace"
		proxy   = "internal/core/egress/proxy "
		fence   = "internal/core/tool/fence "
		command = "internal/core/tool/command "
		stem    = "internal/core/stem TestInvariant3TheStemDoesNothingButAValidTypedRequest"
		journal = "internal/core/journal "
		seal    = "internal/core/journal/seal "
		health  = "internal/core/health "
		access  = "test/access TestALockOutRevertsByItself"
	)
	return []guard{
		{1, "core/policy/decide.go", `effect.OwnerOnly != ""`, keeper + "TestInvariant1ASourceMovesOnlyForTheOwner"},
		{1, "core/keeper/apply.go", `!in.Confirmed`, keeper + "TestInvariant1UnattendedAuthority"},
		{1, "core/keeper/connection.go", `c.authority.Load()`, keeper + "TestInvariant1UnattendedAuthority"},
		{1, "core/keeper/apply.go", `base != p.base`, keeper + "TestAReviewIsRefusedOnceItsBaseHasChanged"},
		{1, "core/keeper/apply.go", `!slices.Contains(in.Unfree, name)`, keeper + "TestAnUnfreePackageNeedsConsent"},
		{1, "core/policy/decide.go", `level == 0`, decide},
		{1, "request/perform.go", `reading.Origin != language.Parser`, "internal/request TestInvariant1OnlyTheParsers"},
		{1, "core/keeper/update.go", `p.principal != policy.Owner`, keeper + "TestInvariant1OnlyTheOwnerHasAnUpdate"},
		{1, "core/keeper/update.go", `p.uid != uint32(os.Geteuid())`, keeper + "TestInvariant1OnlyTheOwnerHasAnUpdate"},
		{1, "core/stem/source/vendors.go", `fmt.Sprintf("%x", sha256.Sum256(key)) != v.keySum`, "internal/core/stem/source TestAListThatIsNotAsItShouldBe"},
		{1, "core/stem/source/vendors.go", `!plain.MadeOf(word, lower+upper+digits+"._-+~:/%$()")`, "internal/core/stem/source TestAListThatIsNotAsItShouldBe"},
		{1, "request/origin.go", `len(unnamed) > 0`, "test/sources TestPartsOfTheArchive"},
		{1, "core/keeper/effect.go", `facts.MovesSource`, keeper + "TestInvariant1AMoveThatTheGenomeDoesNotShow"},
		{1, "core/keeper/effect.go", `facts.Access`, access},
		{3, "core/stem/flatpak/flatpak.go", `!isCommit(d.Commit)`, "internal/core/stem/flatpak TestInvariant3NoFlatpak"},
		{3, "core/stem/flatpak/apply.go", `readRef(m.To.head()) != m.To.Commit`, "test/flatpak TestTheRestOfAnApplicationsLife"},
		{1, "front/cli/front.go", `!term.IsTerminal(int(f.out.Fd()))`, "test/cli TestTheSurroundings"},
		{12, "core/keeper/automatic.go", `isTimer && m.access != timer`, "test/installed TestAutomaticUpdatesRollBack"},
		{12, "core/keeper/automatic.go", `!isTimer && call.Peer.UID != 0`, "test/installed TestAutomaticUpdatesRollBack"},
		{12, "core/keeper/automatic.go", `err == nil && !a.On()`, "test/installed TestAutomaticUpdatesRollBack"},
		{12, "core/keeper/automatic/judge.go", `len(f.Unfree) > 0`, "internal/core/keeper/automatic TestAnAutomaticUpdateIsAnUpgrade"},
		{12, "core/keeper/automatic/judge.go", `len(f.Remove) > 0`, "internal/core/keeper/automatic TestAnAutomaticUpdateIsAnUpgrade"},
		{12, "core/keeper/automatic/judge.go", `!f.Empty()`, "internal/core/keeper/automatic TestAnAutomaticUpdateIsAnUpgrade"},
		{2, "core/policy/decide.go", `who == Owner && tainted`, decide},
		{2, "core/keeper/effect.go", `p.connection.tainted.Load()`, keeper + "TestInvariant2TaintIsOneWay"},
		{2, "core/keeper/person.go", `connectionOf(ctx).delegated()`, keeper + "TestTheAgentsConnectionRunsNoDaemonsCheck"},
		{3, "core/stem/observe/daemon.go", `info.Sys().(*syscall.Stat_t).Nlink != 1`, "internal/core/stem/observe TestAFileIsNotReadThroughALink"},
		{3, "core/stem/observe/daemon.go", `unit.Changed == 0`, "internal/core/stem/observe TestNoCheckRepairs"},
		{3, "core/stem/stem.go", `info.Mode().Perm()&0o077 != 0`, stem},
		{3, "core/stem/stem.go", `info.Sys().(*syscall.Stat_t).Nlink != 0`, stem},
		{3, "core/tool/command/command.go", `name != ""`, command + "TestInvariant3UserSwitching"},
		{3, "core/tool/command/command.go", `how != ""`, command + "TestInvariant3ProgramText"},
		{4, "core/tool/fence/fence.go", `what != ""`, fence + "TestInvariant4ProtectedFiles"},
		{4, "core/tool/fence/open.go", `kind == unix.S_IFREG && stat.Nlink > 1`, fence + "TestInvariant4ProtectedFiles"},
		{4, "agent/wasm/wasm.go", `len(functions) > 0`, "internal/agent/wasm TestInvariant4ModuleThatAsks"},
		{4, "core/egress/proxy/exchange.go", `x.route.Kind == egress.Provider`, proxy + "TestAProviderIsNotFollowed"},
		{5, "core/tool/fence/fence.go", `!slices.ContainsFunc(roots, inside)`, "internal/core/tool/scribe TestInvariant5WritesStayInside"},
		{6, "core/policy/decide.go", `!root.Valid() || !slices.Contains(granted, root)`, keeper + "TestInvariant6TheAgentChangesOnlyGrantedRoots"},
		{6, "core/keeper/ownership/owner.go", `slices.Contains(locked, root)`, "test/trust TestInvariant6"},
		{7, "core/policy/decide.go", `len(effect.Asks) > 0`, keeper + "TestSomeThingsAskAtEveryLevel"},
		{7, "core/tool/command/command.go", `found.Operation != "" && ruling.Verdict == policy.Allow`, command + "TestInvariant7Destruction"},
		{7, "core/tool/command/command.go", `found.Verdict == policy.Refuse`, command + "TestInvariant7WhatNeedsRoot"},
		{8, "core/journal/verify.go", `!intact(line, claimed)`, journal + "TestTheFirstBrokenRecordIsNamed"},
		{8, "core/journal/verify.go", `!bytes.HasPrefix(line, prefix)`, journal + "TestTheFirstBrokenRecordIsNamed"},
		{8, "core/journal/witness.go", `found != want`, journal + "TestAWitnessCatches"},
		{8, "core/journal/seal/state.go", `r.value > max(s.Counter, s.Next)`, seal + "TestInvariant8EachBreak"},
		{8, "core/journal/seal/state.go", `r.value < s.Counter`, seal + "TestAChipThatWentBack"},
		{8, "core/journal/seal/state.go", `r.id != s.CounterID || r.value == 0`, seal + "TestInvariant8EachBreak"},
		{8, "core/journal/seal/state.go", `s.CounterID == "" && records > 0 && r.value > 0`, seal + "TestInvariant8EachBreak"},
		{8, "core/journal/seal/state.go", `m.Data.Length != m.Seq-1 || m.Data.Head != m.Prev`, seal + "TestInvariant8EachBreak"},
		{8, "core/journal/seal/state.go", `was.Alarm != "" && now.Alarm == ""`, seal + "TestASealMustFollow"},
		{8, "core/journal/seal/state.go", `now.CounterID != was.CounterID || now.Counter < was.Counter || now.Counter > max(was.Counter, was.Next)`, seal + "TestASealMustFollow"},
		{9, "core/health/judge.go", `u.Active == "failed"`, health + "TestAUnitCountsAgainst"},
		{9, "core/health/judge.go", `u.Restarts-first >= loop`, health + "TestOneRestartIsWaitedOut"},
		{9, "core/health/judge.go", `u.Sub == "running" && asked-u.Since < steady`, health + "TestAUnitIsSteadyOnly"},
		{9, "core/keeper/course/gate.go", `!verdict.Harmless()`, keeper + "TestInvariant9OnlyTheOwnerKeeps"},
		{9, "core/keeper/course/gate.go", `c.Unready != protocol.KeepUnready`, keeper + "TestInvariant9OnlyTheOwnerKeeps"},
		{9, "core/keeper/apply.go", `p.principal == policy.Owner`, keeper + "TestInvariant9OnlyTheOwnerKeeps"},
		{6, "core/keeper/effect.go", `owned && k.Root(a) != ""`, keeper + "TestInvariant6OfSeveralActions"},
		{6, "core/change/plan.go", `!slices.Contains(claimed, d.Section)`, "internal/core/change TestWhatNoDriverClaims"},
		{7, "core/keeper/effect.go", `len(facts.Released) > 0`, keeper + "TestInvariant6OfSeveralActions"},
		{9, "core/keeper/methods.go", `connectionOf(ctx).delegated()`, keeper + "TestInvariant1UnattendedAuthority"},
		{10, "core/keeper/course/rollback.go", `c.Boot == bootID()`, keeper + "TestInvariant10"},
		{11, "core/egress/proxy/rules.go", `gap != nil`, proxy + "TestInvariant11AnAirgapThatCannotBeRead"},
		{11, "core/egress/proxy/rules.go", `!g.consent && !slices.Contains(p.CloudClasses, g.class)`, proxy + "TestInvariant11APrivateClass"},
		{11, "agent/chat/servers.go", `len(server.Read) > 0`, "test/mcp TestInvariant12AConfiguredServer"},
		{11, "agent/chat/web.go", `strings.Contains(text, secret.HandlePrefix)`, "internal/agent/chat TestInvariant11APageThatACredential"},
		{11, "agent/model/ollama.go", `event.Remote != "" && a.local`, "internal/agent/model TestInvariant11ALocalModelThatTurnsOut"},
		{12, "core/policy/decide.go", `who != Agent`, decide},
		{12, "agent/chat/servers.go", `!slices.Contains(server.Tools, tool.Name)`, "test/mcp TestInvariant12AConfiguredServer"},
		{13, "core/keeper/remote.go", `p.plan.Facts.Remote != "" && p.terms.TrialSeconds == 0`, access},
		{13, "core/host/access/watch.go", `err != nil && ways.Login.SSH`, access},
		{13, "core/stem/apt/guard.go", `p.Essential`, "test/apt TestInvariant13"},
		{13, "core/stem/apt/guard.go", `!brought`, "test/apt TestInvariant13"},
		{13, "core/health/gate.go", `!slices.Contains(before.Obstacles, obstacle)`, "test/installed TestInvariant13"},
	}
}
