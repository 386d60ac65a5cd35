# The staff, queues and tickets that the jobs start from.
use strict;
use RT -init;

my $system = RT->SystemUser;
for my $name (qw(iris eva.lund eva.lundberg omar.said omar.saidi)) {
    my $user = RT::User->new($system);
    $user->Create(Name => $name, Privileged => 1, Password => 'iris-test-pw-1');
    $user->PrincipalObj->GrantRight(Right => $name eq 'iris' ? 'SuperUser' : 'OwnTicket', Object => RT->System);
}
RT::Queue->new($system)->Create(Name => $_) for 'Facilities', 'Facilities North', 'Payroll';
for my $subject ('Printer jam', 'Printer jam again', 'Door badge', 'Door badge lost', 'Desk lamp', 'Desk lamp flickers', 'Parking permit', 'Parking permit renewal') {
    RT::Ticket->new($system)->Create(Queue => 'General', Subject => $subject, Requestor => 'staff@example.com');
}
